package io.crossdock.core.broker.security.quota;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import java.util.function.Function;

/** What the clients of one listener may do, whoever they are, and their usual namespace. Zero is no limit. */
public record ListenerQuota(
        ListenerSettings listener, long subscriptions, long destinations, long rate, String namespace) {
    public static ListenerQuota of(ListenerSettings listener, Settings settings) {
        return new ListenerQuota(
                listener,
                settings.get(listener.maxSubscriptions()),
                settings.get(listener.maxDestinations()),
                settings.get(listener.maxRate()),
                settings.get(listener.namespace()));
    }

    /** As {@link Pace#tryTake}. With no messages it only asks. */
    public long tryTake(Usage usage, int messages) {
        return rate == 0 ? 0 : usage.listenerRates.tryTake(listener.name(), messages, rate);
    }

    public Refusal reached(Reason reason, Function<ListenerSettings, Setting<Long>> limit) {
        return new Refusal(reason, "the listener is at " + limit.apply(listener).key());
    }
}
