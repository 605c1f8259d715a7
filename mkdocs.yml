# The site, which `make docs` builds with Zensical.
site_name: uno-env
site_description: A fast, exact reinforcement-learning environment for the card game UNO
copyright: UNO is a trademark of Mattel. This project is not Mattel's, and Mattel does not endorse it.
docs_dir: build/manual # docs/site/stage.py fills it.
site_dir: build/site
use_directory_urls: false # The pages open as files too.
extra_css: [site/style.css]

nav:
  - Start:
      - First run: index.md
      - recipes.md
      - environments.md
      - observations.md
      - rlcard.md
  - Train:
      - training.md
      - algorithms.md
      - custom_training.md
      - models.md
      - datasets.md
      - records.md
      - language_models.md
  - Evaluate:
      - evaluation.md
      - agents.md
      - strength.md
      - generalization.md
      - search.md
      - analysis.md
      - exact.md
      - protocol.md
  - Change the game:
      - rules.md
      - cards.md
  - Play:
      - playing.md
  - Reference:
      - Python API:
          - Overview: reference.md
          - uno_env: reference/uno_env.md
          - uno_env.agents: reference/agents.md
          - uno_env.train: reference/train.md
          - reference/others.md
      - formats.md
      - performance.md
      - architecture.md
      - repository/CHANGELOG.md

theme:
  font: false # Fonts would come from another host.
  icon:
    logo: material/cards
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.top, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 2
      # The anchors that a Git host gives the plain files.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/site/reference.py]
            docstring_style: null
            filters: public
            heading_level: 1
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            signature_crossrefs: true
            line_length: 80
            show_bases: false
            show_labels: false
            show_source: false
            show_root_heading: true
            show_if_no_docstring: true
