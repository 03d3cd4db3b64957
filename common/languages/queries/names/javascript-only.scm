(field_definition property: (_) @bind value: (_)? @value)
(formal_parameters (identifier) @bind)
