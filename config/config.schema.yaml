$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  name: &name
    pattern: '^\w[\w.-]{0,63}\Z'
    description: A name is up to 64 letters, digits, '_', '-' and '.'.
  names: &names {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  path: &path {type: string, minLength: 1}
  experiment: &experiment
    type: object
    additionalProperties: false
    properties:
      datasets: *names
      loaders: *names
      recipes: *names
      storages: *names
      transform: {enum: [decode, augment, train, eval]}
      consumer: {enum: [none]}
      batch_size: {<<: *names, items: {type: integer, minimum: 1, maximum: 65536}}
      workers: {<<: *names, items: {type: integer, minimum: 0, maximum: 1024}}
      ranks: {<<: *names, items: {type: integer, enum: [1]}}
      epochs: {type: integer, minimum: 1, maximum: 1000}
      repetitions: {type: integer, minimum: 1, maximum: 1000}

type: object
additionalProperties: false
properties:
  run: *names
  data: *path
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
        generator: {enum: [random]}
        samples: {type: integer, minimum: 1, maximum: 20000000}
        max_skipped: {type: number, minimum: 0, maximum: 1}
  defaults: *experiment
  experiments:
    type: object
    propertyNames: *name
    additionalProperties: *experiment
