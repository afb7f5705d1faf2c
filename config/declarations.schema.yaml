# The YAML file beside each adapter and each format's writer; see docs/adding-a-loader.md.
text: &text {type: string, minLength: 1}

requires: &requires {type: array, freeText: true, items: *text}

when: &when
  type: object
  additionalProperties: false
  properties:
    protocol: {enum: [file, s3]}
    medium: {type: array, items: *text}
    transform: *text
    recipe: *text
    batching: *text
    in_place: *text
    workers: {type: integer}

loaders:
  type: object
  additionalProperties: false
  required: [env, format, recipes]
  properties:
    env: *text
    format: *text
    package: *text
    requires: *requires
    last_release: {type: string}
    workers: *text
    shuffle: *text
    shuffle_buffers:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [samples]
        properties:
          samples: {type: integer, minimum: 1}
          when: *when
    refuses_some_files: {type: boolean}
    caches_to_disk: {type: boolean}
    warm_up_batches: {type: integer, minimum: 0, maximum: 64}
    unrepeatable: *text
    sharding: *text
    filtering: *text
    recipes:
      type: object
      propertyNames: {pattern: '^\w+\Z', description: "A recipe's name is letters, digits and '_'."}
      additionalProperties: *text
    reuses_buffers: *text
    compiles: {type: boolean}
    in_place: {type: array, items: {enum: [images, shards, parquet]}}
    resuming: *text
    resumes_with_other: {type: array, items: {enum: [workers, ranks]}}
    export_limits: *text
    telemetry: *text
    keeps: {type: array, items: {enum: [epoch_order, even_ranks, any_group, like_lengths]}}
    knobs:
      type: object
      additionalProperties:
        type: object
        propertyNames: {pattern: '^\w+\Z', description: "A knob's name is letters, digits and '_'."}
        additionalProperties: {type: array, minItems: 1, items: {type: integer}}
    unsupported:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [when, reason]
        properties:
          reason: *text
          when: *when

formats:
  type: object
  additionalProperties: false
  required: [env]
  properties:
    env: *text
    package: *text
    requires: *requires
    description: *text
    file_per_sample: {type: boolean}
    jpeg_only: {type: boolean}
    by_shards: {type: boolean}
    page_bytes: {type: integer, minimum: 0}
