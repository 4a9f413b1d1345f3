---
allow_duplicates: true
galaxy_info:
  author: The stackplan.compute maintainers
  description: Boot a server from a root volume
  license: GPL-3.0-or-later
  min_ansible_version: '2.15'
