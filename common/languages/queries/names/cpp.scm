(class_specifier name: (type_identifier) @define @type.name body: (_)) @type
[(class_specifier (base_class_clause) @type.base) (struct_specifier (base_class_clause) @type.base)] @type
(namespace_definition name: (namespace_identifier) @define @type.name) @namespace
(function_definition declarator: [(function_declarator declarator: (field_identifier) @define) (_ (function_declarator declarator: (field_identifier) @define))])
(function_definition declarator: [
  (function_declarator declarator: (qualified_identifier scope: (_) @type.name name: (identifier) @define))
  (_ (function_declarator declarator: (qualified_identifier scope: (_) @type.name name: (identifier) @define)))]) @type
[(lambda_expression) (for_range_loop) (catch_clause)] @scope

(_ type: (_) @hint declarator: [(reference_declarator [(identifier) (field_identifier)] @bind) (init_declarator declarator: (reference_declarator (identifier) @bind))])
[(alias_declaration name: (_) @bind type: (_) @hint) (type_parameter_declaration (type_identifier) @bind)]
(namespace_identifier) @use
