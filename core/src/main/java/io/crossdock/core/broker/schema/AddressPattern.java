package io.crossdock.core.broker.schema;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.NamePattern;
import java.util.List;
import java.util.function.Predicate;

/** Picks addresses: a topic filter, or the names of queues or logs with {@code *} for any text. */
public final class AddressPattern {
    private AddressPattern() {}

    public static Predicate<Address> parse(String text) {
        String name = text.substring(text.indexOf("://") + 1).replaceFirst("^//", "");
        if (text.startsWith("topic://")) {
            TopicFilter filter = TopicFilter.parse(name);
            return address -> address instanceof Topic topic && filter.matches(topic);
        }
        if (name.isEmpty() || !(text.startsWith("queue://") || text.startsWith("log://"))) {
            throw Refusal.invalid(Text.quote(text) + " must look like topic://a/#, queue://b* or log://c");
        }
        Class<?> kind = text.startsWith("log://") ? Address.Log.class : Address.Queue.class;
        NamePattern names = new NamePattern(name);
        return address -> kind.isInstance(address) && names.matches(address.name());
    }

    public static Predicate<Address> anyOf(String setting, List<String> texts) {
        try {
            return texts.stream()
                    .map(AddressPattern::parse)
                    .reduce(Predicate::or)
                    .orElse(address -> false);
        } catch (Refusal refusal) {
            throw Refusal.invalid(setting + ": " + refusal.detail());
        }
    }
}
