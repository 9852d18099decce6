site_name: ascendsim
site_dir: build/site
strict: true
use_directory_urls: false
exclude_docs: |
  hooks.py
  __pycache__/
hooks:
  - docs/hooks.py
watch: [README.md, README.zh-CN.md, CHANGELOG.md]

theme:
  name: material
  font: false # the site loads nothing from the network
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

plugins:
  - search:
      # jieba cuts Chinese text into words, and puts a zero-width space between them.
      separator: '[\s\u200b\-,:!=\[\]()"`/<>]+|\.(?!\d)'

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on a code host, also for Chinese headings.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - ascendsim: index.md
  - Start here:
      - Installing: install.md
      - A kernel file: first-kernel.md
      - A launch project: first-project.md
      - An operator repository: first-operator.md
      - A PyTorch extension: first-extension.md
      - Several ranks: first-ranks.md
  - 中文:
      - 简介: zh/index.md
      - 核函数文件: zh/first-kernel.md
      - Kernel 直调工程: zh/first-project.md
      - 算子仓: zh/first-operator.md
      - PyTorch 扩展: zh/first-extension.md
      - 多卡程序: zh/first-ranks.md
      - 检查结果: zh/findings.md
  - The checks:
      - findings.md
      - memory.md
      - polls.md
      - inside-calls.md
  - Running and testing:
      - command-line.md
      - existing-projects.md
      - cpu-debug.md
      - operator-tests.md
      - sweeps.md
      - ci.md
      - testing.md
      - timeline.md
  - Kernels:
      - chips.md
      - vector.md
      - library.md
      - cube.md
      - simt.md
      - registers.md
      - c-api.md
      - template-libraries.md
      - python-kernels.md
      - ai-cpu.md
  - The host:
      - runtime.md
      - operators.md
      - host-code.md
      - pytorch.md
  - Communication:
      - ranks.md
      - shmem.md
      - mc2.md
      - ccu.md
  - About ascendsim:
      - differences.md
      - choices.md
      - compatibility.md
      - performance.md
      - glossary.md
      - changelog.md
  - For maintainers:
      - architecture.md
      - extending.md
