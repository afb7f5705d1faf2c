# A key's `title` is its entry in README.md, and a `description` ends an error message.
# The values of an experiment's settings are in scripts/loaderbench/model/settings.py.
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
      study:
        enum: [loading, ingestion, tuning, resume]
        title: >-
          `loading` times reading, and `ingestion` writing. `tuning` searches the lists, by default over both
          recipes, batches of 32 to 256, and half, all and twice the cores as workers. `resume` kills each
          loader and tests its own state, which needs 8 batches in a rank's epoch.
      datasets:
        title: The names of datasets. It is the only key that an experiment needs.
      loaders:
        title: The names of [loaders](../docs/reference/loaders.md), or `all`, which includes your plugins.
      recipes:
        title: >-
          `stock` is the library as its docs teach it, and `tuned` the fastest way that we know on the CPU.
          `pytorch/faster` is the stock DataLoader under `faster`, and any other recipe can be asked of one
          loader in that way. `gpu` decodes with nvJPEG, through torchcodec or else torchvision. It needs
          images that leave in one size and no function of yours, and is recommended only if the consumer
          trains on that GPU.
      decoders:
        title: >-
          For video `pyav`, `torchcodec` and `decord`, and for audio `soundfile`, `torchcodec` and `pyav`, or
          `all`. The first is the default, and the tuner takes only one.
      knobs:
        title: >-
          A recipe's own settings, such as `{prefetch: 4}`. Each reaches only the recipes that declare it.
      storages:
        title: >-
          `local` is the disk under `results/`, and `minio` a real MinIO on loopback. `emulated-region` and
          `emulated-internet` put a link in front of that. You may also name your own.
      access:
        title: >-
          `direct` reads the storage. `copy` first copies the data to the local disk over 32 connections, and
          `ffcv/copy` asks that of one loader. With both, the report says after how many epochs copying pays.
      transform:
        title: >-
          One of [the built-in transforms](#built-in-transforms), or your own. Other media than images have
          their own default.
      short_side:
        title: >-
          Also measures the data shrunk once and saved as JPEG of quality 90, as with `[original, 256]`. The
          model would see other pixels, so such data is ranked apart, and the report gives the difference.
      keep_bytes:
        title: >-
          `[false]` measures only the re-encoded copy, and `[true, false]` both.
      consumer:
        title: >-
          What takes the batches: `emulated-a100`, `emulated-h100`, a built-in model or your own. The emulated
          ones have the pace of MLPerf Storage's ResNet-50, so other media need your own.
      batch_size:
        title: The samples in a batch of each rank. For masks the default is 16, and for video 8.
      batching:
        title: >-
          `by_length` sorts transcribed speech or examples in pools of 50 steps and shuffles each pool's batches, which
          spares padding. Padding mostly costs the model's time, so the gain shows only with a consumer.
          Streams sort within each worker, in pools of up to 256 MiB.
      workers:
        title: >-
          The report says what a worker is in each library. For text and examples the default also tries 0.
      ranks:
        title: >-
          The data-parallel processes over all nodes, which torchrun starts. Rates and memory are of all
          together. A rank that has run out adds zero gradients, and the report warns that a plain loop would
          hang.
      nodes:
        title: The machines that share the ranks evenly. They need the key `cluster`.
      classes:
        title: >-
          Each loader must filter for these classes by its own best means, which counts in the first epoch. An
          image with boxes matches if any box does.
      max_batches:
        title: Ends each epoch after so many batches a rank. Missing samples can then not be found.
      epochs:
        title: The first is cold, and is reported apart.
      formats:
        title: For `ingestion`, the formats to write, or `all`.
      modes:
        title: >-
          For `ingestion`, `encoded` writes the files' bytes, and `raw` writes arrays of 1024 x 1024 x 3.
      raw_samples:
        title: The most samples in raw mode, where each has 3 MiB.
      must_resume:
        type: boolean
        title: Recommends only a loader that resumes exactly at all four stops of the resume study.
      references:
        type: boolean
        title: Also measures the storage alone and decoding alone, to name each row's bottleneck.
      budget_s:
        type: number
        minimum: 0
        title: >-
          The seconds for further rounds of close rivals, or 0 if you set `repetitions`. The comparison that
          gives the answer gets the first half, and up to a minute more if a gain of over 10% is still open.
          For `tuning` it is the time for probes, 300 by default, and the finalists get a third as much again.
      memory_gb:
        type: number
        minimum: 0.1
        title: For `tuning`, the most memory that a loader may have. The default is 80% of the machine's.
      finalists:
        type: integer
        minimum: 1
        maximum: 100
        title: >-
          For `tuning`, how many of the fastest settings get full trials, 3 by default. Up to two that ask
          less of you join them.
      full_samples:
        type: integer
        minimum: 1
        title: >-
          The size of epoch to which rates and costs are projected. The default is your whole source, or
          ImageNet's 1,281,167 for generated data.
      repetitions:
        type: integer
        minimum: 1
        maximum: 1000
        title: The trials of every combination.

type: object
additionalProperties: false
properties:
  run:
    <<: *names
    title: The experiments to do. If you define any, only yours run unless you set this.
  preset:
    <<: *names
    title: >-
      [Presets](#presets) that go between the defaults and your config.
  scale:
    type: number
    minimum: 0.000001
    maximum: 1
    title: >-
      Shrinks `samples`, `raw_samples` and `max_batches` to this share, but not under 64, 4 and 2. It also
      keeps this share of each list of `workers` and `batch_size`.
  prices:
    <<: *prices
    title: >-
      `per_1000_requests`, `per_gb` and `per_gb_month`, where a GB has 2^30 bytes. The defaults are AWS's list
      prices for S3 Standard, so check them against your bill. A changed price reruns no trial.
  price_per_hour:
    type: number
    minimum: 0
    title: The price of a GPU, for consumers without their own.
  currency:
    type: string
    minLength: 1
    title: The name of the prices' currency. Nothing is converted.
  accelerator:
    type: string
    title: >-
      The emulated consumer that idle time and `cores_to_feed` are for, in experiments on images that have
      none.
  python:
    <<: *path
    title: >-
      The path of your own Python, or `current`. Loaders then run there and no conda is used. It needs Python
      3.10 and torch, and nothing is installed into it. A library that it lacks gets a row with the pip
      command. MinIO must be on the PATH, and without TurboJPEG 3 the tuned recipes are slower. Our own envs
      have torch 2.10, since FFCV allows no newer one.
  cuda:
    type: boolean
    title: >-
      Whether the envs get PyPI's CUDA build of torch, as they do if the machine has an NVIDIA driver. Set it
      on a login node without a GPU. The envs then share about 9 GB of wheels, and `UV_DEFAULT_INDEX` names
      another index.
  data:
    <<: *path
    title: >-
      A source that takes the place of every experiment's datasets. At most 5,000 samples are used, or a
      quarter of that for masks and an eighth for video, unless you set `datasets.data.samples`.
  ffhq:
    <<: *path
    title: The path of the real FFHQ, a subset of which takes the place of `ffhq-like`.
  imagenet:
    <<: *path
    title: The path of the real ImageNet, a subset of which takes the place of `imagenet-like`.
  seed:
    type: integer
    minimum: 0
    title: It decides generated data, subsets, the stored order and the loaders' shuffles.
  timeout_s:
    type: number
    minimum: 1
    title: A trial, write or reference that takes this long is a `timeout`.
  stall_s:
    type: number
    minimum: 1
    title: >-
      So is one that neither reads, writes nor computes for this long. Any other job then fails the run. After
      changing a limit, use `retry`.
  plugins:
    type: array
    freeText: true
    items: *path
    uniqueItems: true
    title: Folders with [loaders of your own](../docs/architecture.md#adding-a-loader).
  datasets:
    title: >-
      [Datasets](#a-dataset) by name. A name has up to 64 letters, digits, `_`, `-` and `.`.
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        source:
          <<: *path
          title: A folder, an archive or a parquet file, on a disk or as `s3://bucket/prefix`.
        generator:
          type: string
          title: >-
            In place of a source, [synthetic data](#built-in-datasets) such as `imagenet-like`. It needs
            `samples`.
        download:
          title: >-
            In place of a source, a list of archives. Each has a `url`, a `checksum` that begins with
            `sha256:` or `md5:`, and perhaps its size in `bytes`.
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
        mirror:
          <<: *url
          title: A URL under which the download's files are fetched instead.
        layout:
          title: Settles a source that can be read in several ways.
          enum: [class-folders, flat, csv, imagenet, ffhq, cifar10, coco-boxes, coco-captions,
                 img2dataset, parquet, csv-boxes, yolo, voc, sidecars, librispeech,
                 uint16, uint32]
        labels:
          <<: *path
          title: >-
            The table, COCO JSON or ImageNet devkit with the targets. It may be a name inside the source.
        label_column:
          type: string
          minLength: 1
          title: >-
            A heading, a column's number from 1, a key of each image's JSON file, the ending of each image's
            text file, or the kind of mask.
        image_column:
          type: string
          minLength: 1
          title: Where a sample has several images, the column, or in shards the ending.
        medium:
          enum: [images, video, audio, text, examples, masks]
          title: The kind of sample, where detection is wrong.
        text_column:
          type: string
          minLength: 1
          title: The column that holds a corpus's documents.
        tokenizer:
          <<: *path
          title: >-
            The path of a `tokenizer.json` or of its folder with the chat template, or `bytes`, which a study
            takes by default. Its truncation and padding are not used.
        end_token:
          type: string
          minLength: 1
          title: >-
            The token that ends a document, as its text or its id, or `none`. The default is the tokenizer's
            usual one.
        train_on:
          enum: [assistant, all]
          title: Which tokens of a conversation are labels, where the chat template does not mark them.
        value_range:
          type: array
          items: {type: number}
          title: >-
            The values that are black and white in images of more than 8 bits, such as `[0, 4095]`. The
            default is the narrowest usual range that holds up to 2,000 images of each split.
        box_format:
          enum: [xywh, xyxy, cxcywh]
          title: >-
            The form of a table's boxes, where its headings do not give it. A study then assumes `xywh`.
        encoding:
          type: string
          minLength: 1
          title: The encoding of the source's text and of the names in its zips, such as `gbk`.
        split:
          enum: [train, val, dev, eval, test, holdout]
          title: The default is the first that the source has.
        classes:
          <<: *names
          type: [integer, array]
          minimum: 1
          freeText: true
          title: A list of class names to keep, or how many to draw.
        samples:
          type: integer
          minimum: 1
          maximum: 20000000
          title: >-
            At most so many are drawn by the seed, evenly from the classes. Of text, the start is taken.
        keep_bytes:
          type: boolean
          title: With false, every loader is also measured on a re-encoded copy.
        in_place:
          type: boolean
          title: >-
            Loaders read the source where it lies, and no copy is made. The experiment's `storages` then do
            not apply.
        max_skipped:
          type: number
          minimum: 0
          maximum: 1
          title: >-
            The share of unusable samples past which a study stops, 0.05 by default. `convert` skips none
            unless you give it.
  storages:
    title: >-
      [Storages](#a-storage) by name.
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        path:
          <<: *path
          title: A mounted folder, such as one on NFS.
        s3:
          title: Your bucket, as `s3://bucket/prefix`.
          type: string
          pattern: '^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[A-Za-z0-9_.=-]+)*/?\Z'
          description: It is s3://bucket/prefix, in letters, digits, '_', '.', '=' and '-'.
        endpoint:
          <<: *url
          title: For `s3`, the URL of another store than AWS.
        region:
          type: string
          minLength: 1
          title: For `s3`. The default comes from your AWS settings.
        profile:
          type: string
          minLength: 1
          title: For `s3`, the AWS profile.
        ca_bundle:
          <<: *path
          title: >-
            For `s3`, the file of a private CA. DALI takes none, and needs the CA in
            `/etc/pki/tls/certs/ca-bundle.crt`.
        prices:
          <<: *prices
          title: This storage's own prices.
        emulate:
          title: >-
            A link in front of MinIO. `rtt_ms` is its round trip, which varies by up to `jitter_ms`.
            `bandwidth_mb_s` is shared by all connections, and `connection_mb_s` limits each. `error_rate` is
            the share of requests that fail, in the ways that `errors` lists: `503`, `reset` and `cut`. The
            link has no slow start, packet loss or TLS handshake, and does not slow uploads.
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
    title: >-
      [Transforms](#a-transform) by name.
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        like:
          type: string
          title: >-
            The built-in transform to change. It runs in every library, and its pixels are proved. It gets no
            audit if its size is under 96 or its ranges are very narrow.
        function:
          <<: *path
          title: >-
            `FILE.py:NAME` of a function without arguments that returns your callable. That gets a PIL image,
            with its target if it takes two arguments, and returns a tensor. Boxes come as torchvision's v2
            takes them, masks as a `Mask`, video as uint8 of T x 3 x H x W, and audio as a mono waveform. FFCV
            and DALI cannot run it, and its pixels are not proved. The file is imported in each loader's env,
            so set `python` if it needs more than torchvision.
        size: &side
          type: integer
          minimum: 16
          maximum: 4096
          title: For `train`, `eval`, `segment` and `frames`, the side of the square.
        short_side:
          <<: *side
          title: >-
            For `eval`, `detect` and `frames`, what the short side is resized to. It follows `size` unless you
            set it.
        long_side:
          <<: *side
          title: For `detect`, the most that the long side may be.
        scale:
          type: array
          items: {type: number, minimum: 0.01, maximum: 4}
          title: >-
            For `train`, the range of the crop's share of the area. For `segment`, the range of the short side
            over `size`.
        ratio:
          type: array
          items: {type: number, minimum: 0.1, maximum: 10}
          title: For `train`, the range of the crop's shape.
        frames:
          type: integer
          minimum: 1
          maximum: 256
          title: How many frames a clip has.
        stride:
          type: integer
          minimum: 1
          maximum: 1000
          title: How many frames apart they are.
        rate:
          type: integer
          minimum: 4000
          maximum: 192000
          title: A waveform's samples a second.
        seconds:
          type: number
          minimum: 0.1
          maximum: 600
          title: A waveform's length, which should be near that of your files.
        length:
          type: integer
          minimum: 16
          maximum: 1048576
          title: For `tokens`, those of a sequence. For `examples`, the most that one may have.
  consumers:
    title: >-
      [Consumers](#a-consumer) by name.
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        step_s:
          type: number
          minimum: 0.000001
          maximum: 60
          title: >-
            The length of an emulated step. The loop sleeps through it, and can be one step ahead, as with
            CUDA.
        batch_size:
          type: integer
          minimum: 1
          title: The batch size that `step_s` is for.
        model:
          enum: [resnet18, resnet50, fasterrcnn, clip]
          title: >-
            A real model with random weights, for labels, for boxes (`fasterrcnn`) or for captions (`clip`).
            On a CPU it gets one thread, and is so slow that it hides most loaders.
        function:
          <<: *path
          title: >-
            `FILE.py:NAME` of a function without arguments that returns your step. That gets `images, targets`
            on the CPU, or the pair if it takes one argument, and may return its loss.
        device:
          enum: [auto, cpu, cuda]
          title: Where a real model runs.
        image_size:
          type: integer
          minimum: 64
          maximum: 4096
          title: For `fasterrcnn`, the short side that it resizes to, 800 by default.
        width:
          type: integer
          minimum: 64
          maximum: 8192
          multipleOf: 64
          title: For `clip`, the width of its two transformers, 128 by default.
        layers:
          type: integer
          minimum: 1
          maximum: 128
          title: For `clip`, the layers of each, 2 by default.
        price_per_hour:
          type: number
          minimum: 0
          title: The price of its idle time.
  cluster:
    title: >-
      For `nodes`, it has `commands` such as `[ssh node2]`, one for each other node, and the network
      `interface`. Each command must run `sh` there and pass its input on. All nodes need loaderbench, the
      envs and `results/` at the same paths, on a filesystem with locks. Our MinIO and `access: copy` serve
      one node only. We have run this only between two network namespaces.
    type: object
    additionalProperties: false
    properties:
      commands: {type: array, freeText: true, items: {type: string, minLength: 1}}
      interface: {type: string, minLength: 1}
  defaults:
    <<: *experiment
    title: >-
      The value of each key that an experiment leaves out. These also win over the keys of the built-in
      experiments.
  experiments:
    title: >-
      [Experiments](#an-experiment) by name. Keys under a built-in one's name are merged over ours.
    type: object
    propertyNames: *name
    additionalProperties: *experiment
