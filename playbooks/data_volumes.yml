---
# A job template whose survey or extra variables are the role's variables. See docs/awx.md.
- name: Give a server data volumes
  hosts: localhost
  connection: local
  gather_facts: false
  module_defaults:
    group/stackplan.compute.resources:
      expect_plan: >-
        {{ stackplan_plan | default([] if stackplan_require_plan | default(false) is truthy(convert_bool=true) else omit) }}
  roles:
    - stackplan.compute.data_volumes
