---
# A step is only refused for its own members, so the whole fleet is asked first.
- name: Refuse now what a later step would refuse
  stackplan.compute.os_fleet_v2:
    _arguments: "{{ _cluster_arguments }}"
    _publish_stats: false
  check_mode: true
  changed_when: false
  register: _cluster_preview

# The first step holds all that disrupts nobody. Its check covers every member that is up to date, so that a run
# which follows a failed check cannot go on to the next server while the last one is still broken.
- name: Plan the steps
  ansible.builtin.set_fact:
    _cluster_steps: >-
      {%- set phases = _cluster_preview.phases -%}
      {%- set later = phases.disruptive + phases.deletion -%}
      {%- set others = cluster_result.members | map(attribute='name') | reject('in', later) | list -%}
      {%- set steps = [{'change': phases.harmless, 'check': others if later else []}] -%}
      {%- for names in phases.disruptive | batch(_cluster_arguments.get('max_unavailable', 1) | int) -%}
        {%- set _ = steps.append({'change': names, 'check': names}) -%}
      {%- endfor -%}
      {{ steps + ([{'change': phases.deletion, 'check': []}] if phases.deletion else []) }}

- name: Take a step
  ansible.builtin.include_tasks: step.yml
  loop: "{{ _cluster_steps }}"
  loop_control:
    loop_var: cluster_step
    index_var: cluster_step_index
    label: "{{ cluster_step.change | join(', ') }}"

- name: Return the changes of all steps, with the servers as they are now
  ansible.builtin.set_fact:
    cluster_result: >-
      {%- set latest = dict(cluster_result.members | map(attribute='name') | zip(cluster_result.members)) -%}
      {%- set members = [] -%}
      {%- for member in _cluster_preview.members -%}
        {%- set _ = members.append(dict(member, instance=latest.get(member.name, {}).get('instance'))) -%}
      {%- endfor -%}
      {{ dict(_cluster_preview, members=members, changed=members | map(attribute='changed') is any) }}
