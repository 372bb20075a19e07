# At the default of 20, each step of a task waits for the next poll.
history.transferProcessorMaxPollRPS:
  - value: 1000
system.enableActivityEagerExecution:
  - value: true
frontend.enableServerVersionCheck:
  - value: false
