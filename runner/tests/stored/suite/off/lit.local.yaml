requires: absent
