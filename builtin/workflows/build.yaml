version: 1
description: Plan a product and list its features; a person approves; then build, prove and commit one feature at a time.

stages:
  plan:
    role: planner
    skill: plan
    uses: "*"
    exit:
      - report:
          required: [spec]
          properties:
            spec: { type: string, minLength: 1, maxLength: 20000 }

  initialize:
    role: initializer
    skill: initialize
    access: write
    basis: none
    exit:
      - artifact: init.sh
      - features

  approve:
    gate: Build these features, and run init.sh on this machine?
    routes: { requirement: plan, design: plan }

  prepare:
    script: init.sh

  manage:
    each: feature
    role: manager
    skill: manage
    exit: [pick]

  propose:
    each: feature
    optional: contract
    skill: propose
    access: read
    exit: [contract]

  agree:
    each: feature
    optional: contract
    role: auditor
    skill: agree
    basis: none
    exit: [audit]
    routes: { review: propose, design: propose }

  implement:
    each: feature
    skill: implement
    exit: [scope, proof]
    routes: { design: propose }

  audit:
    each: feature
    optional: audit
    role: auditor
    skill: audit
    exit: [proof, audit]
    routes: { design: propose }

  finish:
    role: auditor
    skill: audit
    exit: [diff, checks, criteria]

  mend:
    aside: true
    skill: implement
    exit: [scope, checks]
