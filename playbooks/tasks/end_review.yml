---
- name: Report what the tasks have found
  vars:
    _stackplan_found: "{{ lookup('stackplan.compute.review') }}"
    _stackplan_drift: "{{ _stackplan_found.changed if _stackplan_fails_on_change is defined else [] }}"
  block:
    - name: Publish the count of each action
      ansible.builtin.set_stats:
        data:
          stackplan_summary: "{{ _stackplan_found.counts }}"
        aggregate: false

    - name: Show the refusals
      ansible.builtin.debug:
        msg: "{{ _stackplan_found.problems }}"
      when: _stackplan_found.problems | length > 0

    - name: Fail on drift
      ansible.builtin.fail:
        msg: "These differ from their description: {{ _stackplan_drift | join(', ') }}."
      when: _stackplan_drift | length > 0

    - name: Fail on a refusal
      ansible.builtin.fail:
        msg: "The real run would stop at {{ _stackplan_found.counts.refused }} of these tasks. The reasons are above."
      when: _stackplan_found.problems | length > 0

    - name: Fail if nothing was examined
      ansible.builtin.fail:
        msg: No task of stackplan.compute examined a resource. Check the playbook, its variables, --limit and --tags.
      when: _stackplan_found.examined == 0
