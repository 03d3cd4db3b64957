# What is expected to fail, because Holdall does not advertise or use it.
server:
  # Resources
  - sep-2164-resource-not-found
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  # Prompts and completions
  - completion-complete
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - caching:sep-2549-prompts-list-caching-hints
  # It wants a tool that changes the list of tools, and no tool may. `service::plugins` tests the notice
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription
  # Asking the client for anything
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-non-tool-request
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-missing-input-response
  - input-required-result-ignore-extra-params
