# The YAML file beside each adapter and each format's writer; each `title` goes into README.md.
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
    env:
      <<: *text
      title: One of ours, or one in your `envs/`.
    format:
      <<: *text
      title: One of ours, or one in your `formats/`.
    package:
      <<: *text
      title: The package whose version the report shows.
    requires:
      <<: *requires
      title: What it needs in the user's own Python, as pip takes it.
    last_release:
      type: string
      title: The date of its library's last release. After two years, a maintained rival is preferred.
    workers:
      <<: *text
      title: What a worker is in this library.
    shuffle:
      <<: *text
      title: How it shuffles.
    shuffle_buffers:
      title: >-
        It shuffles its shards, and then a buffer of so many `samples`. The first entry whose `when` holds
        counts, and its shuffle is judged at the full size by this.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [samples]
        properties:
          samples: {type: integer, minimum: 1}
          when: *when
    refuses_some_files:
      type: boolean
      title: Its decoder refuses some images that are no plain JPEG, so it gets a copy if those are few.
    caches_to_disk:
      type: boolean
      title: It keeps what it fetched on the disk, for as long as there is room.
    warm_up_batches:
      type: integer
      minimum: 0
      maximum: 64
      title: >-
        So many batches are slow in every epoch, and the steady rate is taken after them. Never declare this
        for a loader that works ahead.
    unrepeatable:
      <<: *text
      title: Why a seed does not give the same order again.
    sharding:
      <<: *text
      title: How it obeys `spec.ranks`. Without this it is `unsupported` on ranks.
    filtering:
      <<: *text
      title: How it obeys `spec.classes`, likewise.
    recipes:
      title: >-
        A sentence for each. `stock` is built by the class `Loader`, and `tuned` by `TunedLoader`. For `gpu`,
        see loaders/on_gpu.py.
      type: object
      propertyNames: {pattern: '^\w+\Z', description: "A recipe's name is letters, digits and '_'."}
      additionalProperties: *text
    reuses_buffers:
      <<: *text
      title: >-
        What its library documents about writing over a batch. Without this, a batch must stay as it is while
        it is held.
    compiles:
      type: boolean
      title: Its first batch is slow only once, so probes leave it out.
    in_place:
      type: array
      items: {enum: [images, shards, parquet]}
      title: What it can read where it lies. `location.index` then names a file of the samples to read.
    resuming:
      <<: *text
      title: >-
        By which means it resumes. The adapter then needs `state_dict` and `load_state_dict`, and sets
        `resumes_exactly = False` if that state loses samples.
    resumes_with_other:
      type: array
      items: {enum: [workers, ranks]}
      title: Its state holds when these numbers change.
    export_limits:
      <<: *text
      title: What its export refuses, for the top of that file.
    telemetry:
      <<: *text
      title: >-
        What the library sends, if nothing turns that off. Its export then needs `allow_telemetry=True`.
    keeps:
      type: array
      items: {enum: [epoch_order, even_ranks, any_group, like_lengths]}
      title: >-
        What its export can rely on. With `epoch_order`, an epoch depends on the seed and its number alone.
        With `even_ranks`, it pads the ranks to one length if `spec.train` is true. With `any_group`, it
        shares out by `spec.rank` and `spec.ranks` alone. With `like_lengths`, it obeys
        `spec.groups_by_length`.
    knobs:
      title: >-
        For each recipe, whole numbers for the tuner to try, the default first. They arrive in `spec.knobs`.
      type: object
      additionalProperties:
        type: object
        propertyNames: {pattern: '^\w+\Z', description: "A knob's name is letters, digits and '_'."}
        additionalProperties: {type: array, minItems: 1, items: {type: integer}}
    unsupported:
      title: >-
        A list of cases, each with a `reason` and a `when` of `protocol`, `medium`, `transform`, `recipe`,
        `batching`, `in_place` or `workers`.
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
    env:
      <<: *text
      title: The env that writes it.
    package:
      <<: *text
      title: The package whose version the report shows.
    requires:
      <<: *requires
      title: What it needs in the user's own Python.
    description:
      <<: *text
      title: What it is, in a sentence.
    file_per_sample:
      type: boolean
      title: Each sample is a file.
    jpeg_only:
      type: boolean
      title: It can hold only plain JPEG.
    by_shards:
      type: boolean
      title: >-
        `convert` can write it a shard at a time.
    page_bytes:
      type: integer
      minimum: 0
      title: It pads the whole dataset to pages of this size.
