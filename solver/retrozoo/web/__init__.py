"""The explorer: a JSON API and one page, served by `retrozoo serve`.

`app` assembles and serves it. The routes are in `tables` (values and builds), `analysis` (rules and
the engine) and `records` (whole games). A route's docstring appears in the OpenAPI description.
"""
