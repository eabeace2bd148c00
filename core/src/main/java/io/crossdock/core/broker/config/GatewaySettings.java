package io.crossdock.core.broker.config;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The broker's settings for what crosses between protocols. */
public final class GatewaySettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<List<String>> TEXT = GROUP.list(
            "bodies.text",
            "Where a body is text unless its sender says otherwise, as in 'topic://logs/#' or 'queue://mail*'.");
    public static final Setting<List<String>> BYTES = GROUP.list(
            "bodies.bytes", "Where a body is bytes unless its sender says otherwise. It wins over bodies.text.");
    public static final Setting<Duration> REPLY_LIFETIME =
            GROUP.duration("replies.lifetime", "7d", "How long after a request another protocol can still answer it.");

    private GatewaySettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
