package io.crossdock.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrantTest {
    private static final Grant.Holder HOLDER = new Grant.Holder("a", "+");

    @ParameterizedTest
    @CsvSource({
        "topic://d/${user}/#,topic://d/a,true",
        "topic://d/${user}/#,topic://d/ab,false",
        "topic://d/${clientId},topic://d/x,false",
        "topic://#,topic://$temp-topic-1,false",
        "queue://*,queue://$mqtt/x,false",
        "queue://$mqtt/*,queue://$mqtt/x,true",
        "queue://${user}.*.in,queue://a.b.in,true",
        "queue://a*a,queue://a,false",
        "queue://a,log://a,false"
    })
    void matches(String pattern, String text, boolean expected) {
        Address address = Address.parse(text);
        assertThat(Grant.parse(pattern).matches(Grant.Kind.of(address), address.name(), HOLDER))
                .isEqualTo(expected);
    }

    @Test
    void matchesAsAFilterDoesAndCoversNothingWider() {
        List<String> topics = paths(List.of("a", "b"), 4);
        List<String> filters = paths(List.of("a", "b", "+", "#", ">"), 3);
        for (String pattern :
                filters.stream().filter(text -> !text.matches(".*[#>].+")).toList()) {
            Grant grant = Grant.parse("topic://" + pattern);
            List<String> granted = topics.stream()
                    .filter(topic -> grant.matches(Grant.Kind.TOPIC, topic, HOLDER))
                    .toList();
            assertThat(granted).as(pattern).isEqualTo(matching(pattern, topics));
            assertThat(grant.covers(TopicFilter.parse(pattern).levels(), HOLDER))
                    .as(pattern)
                    .isTrue();
            for (String filter : filters) {
                if (grant.covers(TopicFilter.parse(filter).levels(), HOLDER)) {
                    assertThat(granted).as("%s covers %s", pattern, filter).containsAll(matching(filter, topics));
                }
            }
        }
    }

    private static List<String> matching(String filter, List<String> topics) {
        return topics.stream()
                .filter(topic -> TopicFilter.parse(filter).matches(Topic.of(topic)))
                .toList();
    }

    private static List<String> paths(List<String> levels, int depth) {
        return depth == 1
                ? levels
                : Stream.concat(
                                levels.stream(),
                                paths(levels, depth - 1).stream()
                                        .flatMap(path -> levels.stream().map(level -> path + "/" + level)))
                        .toList();
    }
}
