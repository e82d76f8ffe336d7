name: Repairs
description: Sets every key.
rules:
- name: Every key
  pattern: (Tuch)
  replacement: Lappen
  stage: before
  condition: cloth
  is_regex: true
  match_case: false
  place: end
  table: {Tuch: Lappen}
  source_language: en
  target_languages: [de]
  engine: prepared
  enabled: false
  note: Disabled.
