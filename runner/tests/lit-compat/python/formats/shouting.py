"""A subclass of ShTest that also fails a test whose file is not in capitals."""

import lit.formats
import lit.Test


class Shouting(lit.formats.ShTest):
    def execute(self, test, lit_config):
        with open(test.getSourcePath()) as source:
            if not source.readline().isupper():
                return lit.Test.FAIL, "too quiet"
        result = super().execute(test, lit_config)
        result.addMetric("volume", lit.Test.IntMetricValue(11))
        return result
