package io.crossdock.core.broker.reply;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.core.broker.schema.AddressPattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Addresses, filters, patterns and the like are refused, or read back from their own spelling. A second line is a topic. */
class NamesFuzzer {
    static Stream<byte[]> seeds() {
        return Stream.of(
                        "topic://a/+/\\#/>\na/b/#/c",
                        "queue://a*${user}*b\naub",
                        "space://a%2Fb/key",
                        "a.*.\\>.#\na/b/>",
                        "l;from=2030-01-31T12:00:00Z;partition=1;topic=a/#;group=g;order=key",
                        "log://l",
                        "topic://${clientId}/#\nc/d")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) {
        String[] lines = new String(bytes, UTF_8).split("\n", 2);
        String text = lines[0];
        Topic topic = Topic.of(lines.length > 1 && !lines[1].isEmpty() ? lines[1] : "t");
        refusable(() -> {
            Address address = Address.parse(text);
            assertThat(Address.parse(address.toString())).isEqualTo(address);
        });
        refusable(() -> {
            TopicFilter filter = TopicFilter.parse(text);
            assertThat(TopicFilter.parse(filter.toString())).isEqualTo(filter);
            assertThat(TopicFilter.exactly(topic).matches(topic)).isTrue();
        });
        refusable(() -> {
            TopicFilter filter = JmsNames.filter(text, TopicFilter.Level::parse);
            assertThat(JmsNames.filter(JmsNames.spell(filter, "."), TopicFilter.Level::parse))
                    .isEqualTo(filter);
        });
        refusable(() -> {
            Grant grant = Grant.parse(text);
            Grant.Holder holder = new Grant.Holder("u", "c");
            grant.matches(Grant.Kind.QUEUE, topic.name(), holder);
            assertThat(grant.matches(Grant.Kind.TOPIC, topic.name(), holder))
                    .isEqualTo(grant.covers(TopicFilter.exactly(topic).levels(), holder));
        });
        refusable(() -> assertThat(AddressPattern.parse(text).test(topic))
                .isEqualTo(text.startsWith("topic://")
                        && TopicFilter.parse(text.substring(8)).matches(topic)));
        refusable(() -> LogQuery.parse(text, 0));
        assertThatThrownBy(() -> ReplyToken.verify(ReplyTokens.PREFIX + text, new byte[32]))
                .isInstanceOf(Refusal.class);
    }

    private static void refusable(Runnable reading) {
        try {
            reading.run();
        } catch (Refusal refused) {
            assertThat(refused.detail()).isNotBlank();
        }
    }
}
