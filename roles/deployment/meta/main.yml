---
allow_duplicates: true
galaxy_info:
  author: The stackplan.compute maintainers
  description: Manage a whole deployment, from its networks to its servers
  license: GPL-3.0-or-later
  min_ansible_version: '2.15'
