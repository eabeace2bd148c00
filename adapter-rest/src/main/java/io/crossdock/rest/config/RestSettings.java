package io.crossdock.rest.config;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;

/** The settings of the REST adapter. */
public final class RestSettings {
    /** The name of the adapter, which is also the origin of its messages. */
    public static final String NAME = "rest";

    public static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Duration> LEASE =
            GROUP.duration("rest.lease", "30s", "The time to settle a received message, unless the request names one.");
    public static final Setting<Duration> KEEP_ALIVE =
            GROUP.duration("rest.keepAlive", "15s", "The time between comments on an event stream; 0 sends none.");
    public static final Setting<Duration> BODY_TIMEOUT =
            GROUP.duration("rest.bodyTimeout", "30s", "How long a request body may stall; 0 means for ever.");
    public static final Setting<Duration> REPLY_RETENTION = GROUP.duration(
            "rest.replyRetention",
            "7d",
            "How long a reply=async request and its reply are kept; 0 means until deleted.");
    public static final Setting<Long> BODY_MEMORY = GROUP.size(
            "rest.bodyMemory",
            "0",
            "Memory for the bodies of all requests in progress; past it they get 429. With 0 they wait for limits.inputMemory instead.");

    private RestSettings() {}
}
