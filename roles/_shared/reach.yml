---
# Adds stackplan_servers to the inventory and waits for their SSH, if the variables of stackplan_role ask for that.
# With stackplan_only_places, they are added as far as they are known, and nothing waits for them.
# The roles match booleans by hand, since the bool filter lacks spellings that their validation accepts.
- name: Add to the inventory, or wait for SSH
  ansible.builtin.include_tasks: inventory_and_ssh.yml
  when:
    - stackplan_servers | length > 0
    - query('ansible.builtin.vars', stackplan_role ~ '_add_to_inventory', stackplan_role ~ '_wait_for_ssh')
      | map('string') | select('match', '(?i)(y|yes|t|true|on|1)$') is any
