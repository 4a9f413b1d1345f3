---
# A server with a data volume. On your own cloud, name an entry of clouds.yaml and what the server is made of:
#
#   OS_CLOUD=mycloud ansible-playbook demo.yml --check --diff -e image=debian-12 -e flavor=small -e network=lan
#
# Leave out --check to apply it, and add -e demo_state=absent to delete the server and the volume.
- name: Boot a server and attach a volume
  hosts: localhost
  gather_facts: false
  vars:
    image: cirros
    flavor: m1.small
    network: private
    demo_state: present
  tasks:
    - name: Server
      stackplan.compute.os_instance_v2:
        name: demo-web
        image_name: "{{ image }}"
        flavor_name: "{{ flavor }}"
        network:
          - name: "{{ network }}"
        metadata:
          role: web
        state: "{{ demo_state }}"
      register: server

    - name: Volume
      stackplan.compute.os_volume_v3:
        name: demo-data
        size: 5
        state: "{{ demo_state }}"
      register: data

    - name: Attachment
      stackplan.compute.os_volume_attach_v2:
        instance_id: "{{ server.instance.id }}"
        volume_id: "{{ data.volume.id }}"
      when: demo_state == "present"
