site_name: gaussgraph
site_description: Gaussian graphical models, at any size.
theme: readthedocs
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
nav:
  - Where to start: index.md
  - Worked examples:
      - questionnaire.md
      - genes.md
      - returns.md
  - Data:
      - files.md
      - rows.md
      - ordinal.md
      - compositions.md
      - large-data.md
  - Finding a graph:
      - learning.md
      - factors.md
      - stepwise.md
      - penalized.md
      - predictive.md
  - How sure it is:
      - edge-tests.md
      - bootstrap.md
      - centralities.md
      - bayes.md
  - Groups and series:
      - groups.md
      - series.md
  - A given model:
      - fitting.md
      - graphs.md
      - inference.md
      - colors.md
      - existence.md
  - Beyond the Gaussian:
      - scoring.md
      - families.md
  - Results:
      - output.md
      - figures.md
      - report.md
      - format.md
  - Interfaces:
      - command-line.md
      - api.md
      - scikit-learn.md
      - r.md
      - migrating.md
  - Background:
      - mathematics.md
      - benchmarks.md
      - architecture.md
