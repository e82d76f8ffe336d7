description: >-
  Before MT into Spanish, “Installing the server” becomes “Install the server”, for an engine that
  renders imperatives as infinitives (Aranberri 2009).
  Written for a rule-based engine of 2009, so try it on yours with “Did it help?”.
rules:
  - name: -ing title as an imperative
    stage: before
    source_language: en
    target_languages: [es]
    is_regex: true
    match_case: false
    pattern: |
      (?x)\b
      (?<= (?: ^[^\w"“]* (?!.*[.!?:;…]\s*$) | (?<!\w)["“] )  # A title, or one in quotation marks
           (?-i: About[ ] | (?=\p{Lu}) ) )
      (\L<words>)
      (?= [ ]+ [\w\ufffc"“] ) (?! [ ]+ (?:and|or|of) \b )
    replacement: '\T<1>'
    note: Words that are often adjectives, such as “running”, are not in the table.
    table: {
      accessing: access, activating: activate, adding: add, adjusting: adjust,
      administering: administer, analysing: analyse, analyzing: analyze, applying: apply,
      approving: approve, assigning: assign, attaching: attach, attempting: attempt,
      authenticating: authenticate, backing up: back up, browsing: browse, calculating: calculate,
      canceling: cancel, cancelling: cancel, changing: change, checking: check, choosing: choose,
      clearing: clear, clicking: click, combining: combine, comparing: compare,
      compiling: compile, completing: complete, compressing: compress, configuring: configure,
      confirming: confirm, connecting: connect, contacting: contact, controlling: control,
      converting: convert, copying: copy, correcting: correct, creating: create,
      customising: customise, customizing: customize, deactivating: deactivate, defining: define,
      deleting: delete, deploying: deploy, detecting: detect, disabling: disable,
      disconnecting: disconnect, displaying: display, distributing: distribute,
      downloading: download, dragging: drag, duplicating: duplicate, editing: edit,
      enabling: enable, encrypting: encrypt, entering: enter, excluding: exclude,
      executing: execute, exporting: export, extracting: extract, finding: find,
      generating: generate, hiding: hide, identifying: identify, importing: import,
      initializing: initialize, inserting: insert, installing: install, integrating: integrate,
      launching: launch, locating: locate, maintaining: maintain, making: make, managing: manage,
      merging: merge, migrating: migrate, modifying: modify, optimizing: optimize,
      organizing: organize, pasting: paste, pausing: pause, performing: perform,
      preparing: prepare, pressing: press, preventing: prevent, protecting: protect,
      publishing: publish, recovering: recover, redirecting: redirect, reducing: reduce,
      registering: register, reinstalling: reinstall, removing: remove, renaming: rename,
      repairing: repair, replacing: replace, resetting: reset, resizing: resize,
      resolving: resolve, restarting: restart, restoring: restore, resuming: resume,
      retrieving: retrieve, reviewing: review, rotating: rotate, saving: save, searching: search,
      selecting: select, sending: send, setting up: set up, specifying: specify, stopping: stop,
      storing: store, submitting: submit, synchronizing: synchronize, testing: test,
      transferring: transfer, translating: translate, trying: try, uninstalling: uninstall,
      updating: update, upgrading: upgrade, uploading: upload, using: use, validating: validate,
      verifying: verify, viewing: view
    }
