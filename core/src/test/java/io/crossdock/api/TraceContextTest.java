package io.crossdock.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TraceContextTest {
    @ParameterizedTest
    @CsvSource({
        "00-TRACE-SPAN-01, true",
        "00-TRACE-SPAN-03, true",
        "01-TRACE-SPAN-01-more, true",
        "00-TRACE-SPAN-02, false",
        "00-TRACE-SPAN-01-more, false",
        "01-TRACE-SPAN-01more, false",
        "ff-TRACE-SPAN-01, false",
        "00-TRACE-B7AD6B7169203331-01, false",
        "00-00000000000000000000000000000000-SPAN-01, false",
        "00-TRACE, false"
    })
    void onlyAWellFormedAndSampledParentIsFollowed(String pattern, boolean followed) {
        String text = pattern.replace("TRACE", "f000000000000001" + "0".repeat(15) + "2")
                .replace("SPAN", "0".repeat(15) + "3");
        assertThat(TraceContext.in(List.of(Property.untyped("traceparent", text)), 4))
                .isEqualTo(followed ? new TraceContext(0xf000000000000001L, 2, 3, "", 4) : null);
    }
}
