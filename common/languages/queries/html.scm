(element (start_tag (tag_name) @detail
  (attribute (attribute_name) @_id (#eq? @_id "id") (quoted_attribute_value (attribute_value) @name)))) @item.element @body
(element . (start_tag (tag_name) @name)) @item.element @body
(element . (self_closing_tag (tag_name) @name)) @item.element
(script_element (start_tag (tag_name) @name)) @item.script
(style_element (start_tag (tag_name) @name)) @item.style
(doctype) @item.doctype
[(start_tag) (end_tag)] @item.frame

(comment) @comment
(erroneous_end_tag) @fault
(element (start_tag (tag_name) @_t (#any-of? @_t "pre" "textarea"))) @string
(attribute (attribute_name) @_a (#any-of? @_a "src" "href")
  [(attribute_value) @reference (quoted_attribute_value (attribute_value) @reference)])
