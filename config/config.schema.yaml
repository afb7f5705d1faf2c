# The keys of an experiment's settings are in scripts/loaderbench/model/settings.py.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  name: &name
    pattern: '^\w[\w.-]{0,63}\Z'
    description: A name is up to 64 letters, digits, '_', '-' and '.'.
  names: &names {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  path: &path {type: string, minLength: 1}
  url: &url
    type: string
    pattern: '^https?://[^/@\s]+(/\S*)?\Z'
    description: A URL starts with http:// or https://, and holds no password.
  prices: &prices
    type: object
    additionalProperties: false
    properties:
      per_1000_requests: {type: number, minimum: 0}
      per_gb: {type: number, minimum: 0}
      per_gb_month: {type: number, minimum: 0}
  experiment: &experiment
    type: object
    additionalProperties: false
    properties:
      study: {enum: [loading, ingestion, tuning, resume]}
      must_resume: {type: boolean}
      references: {type: boolean}
      budget_s: {type: number, minimum: 0}
      memory_gb: {type: number, minimum: 0.1}
      finalists: {type: integer, minimum: 1, maximum: 100}
      full_samples: {type: integer, minimum: 1}
      repetitions: {type: integer, minimum: 1, maximum: 1000}

type: object
additionalProperties: false
properties:
  run: *names
  preset: *names
  scale: {type: number, minimum: 0.000001, maximum: 1}
  prices: *prices
  price_per_hour: {type: number, minimum: 0}
  currency: {type: string, minLength: 1}
  accelerator: {type: string}
  python: *path
  cuda: {type: boolean}
  data: *path
  ffhq: *path
  imagenet: *path
  seed: {type: integer, minimum: 0}
  timeout_s: {type: number, minimum: 1}
  stall_s: {type: number, minimum: 1}
  plugins: {type: array, freeText: true, items: *path, uniqueItems: true}
  datasets:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        source: *path
        generator: {type: string}
        download:
          type: array
          minItems: 1
          items:
            type: object
            additionalProperties: false
            required: [url, checksum]
            properties:
              url: *url
              checksum:
                type: string
                pattern: '^(md5:[0-9a-f]{32}|sha256:[0-9a-f]{64})\Z'
                description: A checksum is 'md5:' or 'sha256:', then its hexadecimal digits.
              bytes: {type: integer, minimum: 0}
        mirror: *url
        layout:
          enum: [class-folders, flat, csv, imagenet, ffhq, cifar10, coco-boxes, coco-captions,
                 img2dataset, parquet, csv-boxes, yolo, voc, sidecars, librispeech,
                 uint16, uint32]
        labels: *path
        label_column: {type: string, minLength: 1}
        image_column: {type: string, minLength: 1}
        medium: {enum: [images, video, audio, text, examples, masks]}
        text_column: {type: string, minLength: 1}
        tokenizer: *path
        end_token: {type: string, minLength: 1}
        train_on: {enum: [assistant, all]}
        value_range: {type: array, items: {type: number}}
        box_format: {enum: [xywh, xyxy, cxcywh]}
        encoding: {type: string, minLength: 1}
        split: {enum: [train, val, dev, eval, test, holdout]}
        classes: {<<: *names, type: [integer, array], minimum: 1, freeText: true}
        samples: {type: integer, minimum: 1, maximum: 20000000}
        keep_bytes: {type: boolean}
        in_place: {type: boolean}
        max_skipped: {type: number, minimum: 0, maximum: 1}
  storages:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        path: *path
        s3:
          type: string
          pattern: '^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[A-Za-z0-9_.=-]+)*/?\Z'
          description: It is s3://bucket/prefix, in letters, digits, '_', '.', '=' and '-'.
        endpoint: *url
        region: {type: string, minLength: 1}
        profile: {type: string, minLength: 1}
        ca_bundle: *path
        prices: *prices
        emulate:
          type: object
          additionalProperties: false
          properties:
            rtt_ms: {type: number, minimum: 0, maximum: 2000}
            bandwidth_mb_s: {type: number, minimum: 0.5}
            connection_mb_s: {type: number, minimum: 0.5}
            jitter_ms: {type: number, minimum: 0, maximum: 2000}
            error_rate: {type: number, minimum: 0, maximum: 1}
            errors: {<<: *names, items: {type: string, enum: ["503", reset, cut]}}
  transforms:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        like: {type: string}
        function: *path
        size: &side {type: integer, minimum: 16, maximum: 4096}
        short_side: *side
        long_side: *side
        scale: {type: array, items: {type: number, minimum: 0.01, maximum: 4}}
        ratio: {type: array, items: {type: number, minimum: 0.1, maximum: 10}}
        frames: {type: integer, minimum: 1, maximum: 256}
        stride: {type: integer, minimum: 1, maximum: 1000}
        rate: {type: integer, minimum: 4000, maximum: 192000}
        seconds: {type: number, minimum: 0.1, maximum: 600}
        length: {type: integer, minimum: 16, maximum: 1048576}
  consumers:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        step_s: {type: number, minimum: 0.000001, maximum: 60}
        batch_size: {type: integer, minimum: 1}
        model: {enum: [resnet18, resnet50, fasterrcnn, clip]}
        function: *path
        device: {enum: [auto, cpu, cuda]}
        image_size: {type: integer, minimum: 64, maximum: 4096}
        width: {type: integer, minimum: 64, maximum: 8192, multipleOf: 64}
        layers: {type: integer, minimum: 1, maximum: 128}
        price_per_hour: {type: number, minimum: 0}
  cluster:
    type: object
    additionalProperties: false
    properties:
      commands: {type: array, freeText: true, items: {type: string, minLength: 1}}
      interface: {type: string, minLength: 1}
  defaults: *experiment
  experiments:
    type: object
    propertyNames: *name
    additionalProperties: *experiment
