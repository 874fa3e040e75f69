PYTHON ?= python3

.PHONY: demo test test-flink lint

demo: .venv-demo/installed
	rm -rf demo
	.venv-demo/bin/python examples/sample_crawl.py demo
	.venv-demo/bin/crawlsift build demo/crawl.warc.gz --output demo/corpus --language is \
		--curated demo/curated.jsonl --set electra.score_all=true

test: .venv-test/installed
	.venv-test/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-flink: .venv-test/installed
	.venv-test/bin/python -m pytest -m flink

lint: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/pyright --pythonpath .venv-test/bin/python

.venv-test/installed: EXTRAS = [test,lint]
.venv-%/installed: pyproject.toml setup.py constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --editable ".$(EXTRAS)"
	touch $@
