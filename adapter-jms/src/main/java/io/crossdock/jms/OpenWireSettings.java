package io.crossdock.jms;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of the OpenWire listener. */
public final class OpenWireSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final ListenerSettings LISTENER = ListenerSettings.declare(GROUP, "openwire", 61_616);
    public static final Setting<Duration> MAX_INACTIVITY = GROUP.duration(
            "openwire.maxInactivity",
            "30s",
            "The longest keep-alive period; a client that is silent for two is disconnected. 0s is never.");

    private OpenWireSettings() {}

    static List<Setting<?>> all() {
        return GROUP.all();
    }
}
