version: 1
description: Split a spec into one task for each use case. `holdstrue plan` runs it.

stages:
  plan:
    role: planner
    skill: forest
    uses: "*"
    exit:
      - report:
          required: [forest]
          properties:
            forest:
              type: object
              required: [title, goal, tasks]
              additionalProperties: false
              properties:
                title: { type: string }
                goal: { type: string }
                scope: &sentences { type: array, items: { type: string } }
                roles: *sentences
                systems: *sentences
                risks: *sentences
                contracts: { type: object, additionalProperties: *sentences }
                release: *sentences
                tasks:
                  type: object
                  additionalProperties:
                    type: object
                    required: [title, flow, failures, criteria, rollback]
                    additionalProperties: false
                    properties:
                      title: { type: string }
                      goal: { type: string }
                      flow: &some { type: array, items: { type: string }, minItems: 1 }
                      failures: *sentences
                      criteria: *some
                      needs: *sentences
                      contracts: *sentences
                      rollback: { type: string }
      - forest
