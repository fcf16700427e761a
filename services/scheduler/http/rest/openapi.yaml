# What the OpenAPI file says beyond the protos and routes.yaml.
openapiOptions:
  file:
    - file: heddle/v1/rules.proto # the merged file takes its options from the first proto
      option:
        info:
          title: Heddle
          version: v1
        securityDefinitions:
          security:
            token:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: '"Bearer TOKEN", where the scheduler has credentials.'
        security:
          - securityRequirement:
              token: {}
