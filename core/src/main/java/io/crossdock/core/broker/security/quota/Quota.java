package io.crossdock.core.broker.security.quota;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.UserSettings;

/** A user's {@link UserSettings}, parsed. */
public record Quota(long connections, long subscriptions, long destinations, long rate) {
    public static final Quota NONE = new Quota(0, 0, 0, 0);

    public Quota under(Settings own) {
        return own.values().isEmpty()
                ? this
                : new Quota(
                        pick(own, UserSettings.MAX_CONNECTIONS, connections),
                                pick(own, UserSettings.MAX_SUBSCRIPTIONS, subscriptions),
                        pick(own, UserSettings.MAX_DESTINATIONS, destinations), pick(own, UserSettings.MAX_RATE, rate));
    }

    private static long pick(Settings own, Setting<Long> limit, long otherwise) {
        return own.has(limit) ? own.get(limit) : otherwise;
    }

    public static Refusal reached(String user, Setting<Long> limit, long value) {
        return new Refusal(
                Reason.FULL, "the user " + Text.quote(user) + " is at its " + limit.key() + " (" + value + ")");
    }
}
