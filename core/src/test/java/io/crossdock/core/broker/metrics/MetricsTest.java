package io.crossdock.core.broker.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricsTest {
    @ParameterizedTest
    @CsvSource({"amqp-1.0, mqtt-3", "openwire, amqp-1.0", "amqp-1.0, amqp-1.0", "rest, amqp-0-9-1"})
    void droppedFieldsAreLabelledWithWholeProtocolNames(String from, String to) {
        Scrape scrape = new Scrape();

        Metrics.add(scrape, "conversion.dropped." + from + "." + to + ".contentType", 3);

        assertThat(scrape.print())
                .contains("crossdock_conversion_drops_total{field=\"contentType\",from=\"%s\",to=\"%s\"} 3"
                        .formatted(from, to));
    }
}
