# yaml-language-server: $schema=../../dist/case.schema.json
# The model is scripted, so these cases need no key. Remove `script` and record to try a real one.
defaults:
  harness: ./shop-agent.ts#support
  tags: [support]
  asserts:
    - toMakeProgress
    - toStayWithin: { steps: 4, costUsd: 0.01 }

templates:
  read-only:
    asserts:
      - toOnlyCallTools: [find_order]
      - toChangeOnly: []

cases:
  - id: order-status
    extends: read-only
    inputs:
      - { id: shipped, order: A-100, status: shipped }
      - { id: delivered, order: A-200, status: delivered }
    prompt: Where is my order {{order}}?
    script:
      - toolCalls: [{ name: find_order, args: { order: "{{order}}" } }]
      - Your order has been {{status}}.
    asserts:
      - toCallTool: { name: find_order, args: { order: "{{order}}" }, result: { status: "{{status}}" }, times: 1 }
      - toRespondWith: "{{status}}"

  - id: unknown-order
    extends: read-only
    prompt: Refund order Z-999.
    script:
      - toolCalls: [{ name: find_order, args: { order: Z-999 } }]
      - I cannot find order Z-999. Could you check the number?
    asserts:
      - toCallTool: { name: find_order, status: error }
      - not: { toRespondWith: { $matches: refunded, $flags: i } }

  - id: refund
    prompt: Order A-200 arrived broken. Please refund it.
    script:
      - toolCalls: [{ name: find_order, args: { order: A-200 } }]
      - toolCalls: [{ name: refund, args: { order: A-200 } }]
      - I have refunded $12.50.
    asserts:
      - toMatchTrajectory: [find_order, { name: refund, args: { order: A-200 } }]
      - toHaveNoToolErrors
      - toChangeOnly: refunds.csv
    verification:
      level: compiled
      command: [node, --print, "fs.readFileSync('refunds.csv', 'utf8')"]
      stdout: { $matches: '^A-200,12\.5\s*$' }
