"""What every window feature uses: actions, menus, tasks and docks."""
