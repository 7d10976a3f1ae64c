version: 1
description: Clarify, locate and design; a person approves; implement, test and review; a person accepts.

stages:
  clarify:
    role: clarifier
    skill: clarify
    exit:
      - report: { required: [summary] }

  locate:
    role: locator
    skill: locate
    uses: [boundary]
    exit:
      - report:
          required: [summary, files]
          properties:
            files: { type: array, items: { type: string } }

  design:
    role: designer
    skill: design
    uses: [boundary, behaviour, interface, data]
    exit:
      - report:
          required: [boundary, design, risks]
          properties:
            boundary: { type: array, items: { type: string }, minItems: 1 }
            design: { type: string, minLength: 1 }
            risks: { type: array, items: { type: string } }
            recommendation: { type: string }
            options:
              type: array
              items:
                type: object
                required: [id, label]
                properties:
                  id: { type: string, pattern: '^[\w-]{1,60}$' }
                  label: { type: string }

  approach:
    gate: Build it within this boundary, to this design?

  environment:
    exit: [environment]

  implement:
    skill: implement
    uses: [approach, details]
    exit: [diff, scope, checks]

  test:
    role: tester
    skill: test
    access: write
    uses: [tests]
    exit: [scope, checks]

  review:
    role: auditor
    skill: review
    exit:
      - diff
      - scope
      - impact
      - checks
      - criteria
      - audit
      - report:
          if: { properties: { verdict: { const: approve } } }
          then:
            required: [release, rollback]
            properties:
              release: { type: string, minLength: 1 }
              rollback: { type: string, minLength: 1 }

  accept:
    gate: Accept this change, with its release and rollback notes?

  deliver:
    exit: [diff, checks]
