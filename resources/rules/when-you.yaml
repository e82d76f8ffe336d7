description: >-
  Before MT into French or Japanese, “When creating a file, …” becomes “When you create a file, …”
  if the main clause addresses the reader (Aranberri 2009).
  Written for a rule-based engine of 2009, so try it on yours with “Did it help?”.
rules:
  - name: when + -ing as “when you”
    stage: before
    source_language: en
    target_languages: [fr, ja]
    is_regex: true
    match_case: false
    pattern: '\b(?<=\bwhen )(\L<words>)\b(?! (?:and|or) \w+ing\b| (?:is|are|was|has|of)\b)'
    replacement: 'you \T<1>'
    condition: |
      (?x)
      (?(DEFINE)
        (?<finite> \b(?: is|are|was|were|has|will|can|cannot|may|must|should|fails?|occurs?|\w+ed )\b )
        (?<order> (?: please|do[ ]not|don['’]t|never|always|be|ensure|note|remember|see|direct
                     |\L<values> )\b (?! [ ](?:\w+[ ])? (?&finite) ) ) )
      \byou[ ](?: can|cannot|could|may|might|must|should|will|need|have[ ]to )\b
      | ^\W* (?&order) (?: (?!(?&finite)) . )*? \bwhen\b
      | ^\W* (?:\w+,[ ])? when\b [^,]* (?: ,[ ](?&order) | [ ]note[ ](?:that|the)\b )
    note: The main clause must be an imperative, or have “you” and a modal verb.
    table: {
      accessing: access, activating: activate, adding: add, adjusting: adjust,
      administering: administer, analysing: analyse, analyzing: analyze, applying: apply,
      approving: approve, assigning: assign, attaching: attach, attempting: attempt,
      authenticating: authenticate, backing up: back up, browsing: browse, building: build,
      calculating: calculate, calling: call, canceling: cancel, cancelling: cancel,
      changing: change, checking: check, choosing: choose, cleaning: clean, clearing: clear,
      clicking: click, closing: close, combining: combine, comparing: compare, compiling: compile,
      completing: complete, compressing: compress, configuring: configure, confirming: confirm,
      connecting: connect, contacting: contact, controlling: control, converting: convert,
      copying: copy, correcting: correct, creating: create, customising: customise,
      customizing: customize, deactivating: deactivate, defining: define, deleting: delete,
      deploying: deploy, detecting: detect, disabling: disable, disconnecting: disconnect,
      displaying: display, distributing: distribute, downloading: download, dragging: drag,
      duplicating: duplicate, editing: edit, enabling: enable, encrypting: encrypt,
      entering: enter, excluding: exclude, executing: execute, exporting: export,
      extracting: extract, filtering: filter, finding: find, formatting: format,
      generating: generate, hiding: hide, identifying: identify, importing: import,
      including: include, initializing: initialize, inserting: insert, installing: install,
      integrating: integrate, launching: launch, loading: load, locating: locate,
      maintaining: maintain, making: make, managing: manage, merging: merge, migrating: migrate,
      modifying: modify, monitoring: monitor, moving: move, opening: open, optimizing: optimize,
      organizing: organize, pasting: paste, pausing: pause, performing: perform,
      preparing: prepare, pressing: press, preventing: prevent, printing: print,
      protecting: protect, publishing: publish, reading: read, recovering: recover,
      redirecting: redirect, reducing: reduce, registering: register, reinstalling: reinstall,
      removing: remove, renaming: rename, repairing: repair, replacing: replace, resetting: reset,
      resizing: resize, resolving: resolve, restarting: restart, restoring: restore,
      resuming: resume, retrieving: retrieve, reviewing: review, rotating: rotate, running: run,
      saving: save, scheduling: schedule, searching: search, selecting: select, sending: send,
      setting up: set up, setting: set, sharing: share, sorting: sort, specifying: specify,
      starting: start, stopping: stop, storing: store, submitting: submit,
      synchronizing: synchronize, testing: test, transferring: transfer, translating: translate,
      trying: try, typing: type, uninstalling: uninstall, updating: update, upgrading: upgrade,
      uploading: upload, using: use, validating: validate, verifying: verify, viewing: view,
      working: work, writing: write
    }
