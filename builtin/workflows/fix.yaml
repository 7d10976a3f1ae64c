version: 1
description: Implement, then verify. An auditor is called only for a criterion that names no check.

stages:
  implement:
    skill: implement
    uses: "*"
    exit: [diff, scope, checks]

  verify:
    role: auditor
    skill: audit
    exit: [diff, scope, checks, criteria]
