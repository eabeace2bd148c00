package io.crossdock.core.broker.config;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import java.time.Duration;
import java.util.List;

/** The settings of a standby site, and of the primary that it follows. */
public final class StandbySettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<String> CERTIFICATES = GROUP.text(
            "standby.certificates",
            "",
            "The folder with the ca.pem, node.pem and node.key that both sites use. Setting it opens standby.port.");
    public static final Setting<Integer> PORT = GROUP.integer(
            "standby.port",
            7805,
            1,
            65_533,
            "Where the other site and 'crossdock standby' reach this node, before the offset.");
    public static final Setting<List<String>> OF = GROUP.list(
            "standby.of",
            "HOST:PORT of the primary's nodes. This node then follows them, and serves no client until it is promoted.");
    public static final Setting<Duration> INTERVAL =
            GROUP.duration("standby.interval", "1s", "How often a standby fetches what is new.");
    public static final Setting<Long> CATCH_UP_LOG = GROUP.size(
            "standby.catchUpLog",
            "256MiB",
            "Journal that each shard keeps for a standby that is away. One that is further behind copies the files.");

    private StandbySettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }

    public static boolean isOn(Settings settings) {
        return !settings.get(CERTIFICATES).isEmpty();
    }

    /** Throws a refusal for settings that could never work. */
    public static void check(Settings settings) {
        if (!settings.get(OF).isEmpty() && !isOn(settings)) {
            throw Refusal.invalid(
                    "standby.of needs standby.certificates; make them with 'crossdock cluster certificates DIR', and give both sites the same");
        } else if (!settings.get(OF).isEmpty()
                && !settings.get(ClusterSettings.NODES).isEmpty()) {
            throw Refusal.invalid(
                    "a standby is one node, so standby.of excludes cluster.nodes; once promoted, it can found a cluster");
        } else if (settings.get(INTERVAL).isZero() || settings.get(CATCH_UP_LOG) == 0) {
            throw Refusal.invalid("standby.interval and standby.catchUpLog cannot be zero");
        }
    }
}
