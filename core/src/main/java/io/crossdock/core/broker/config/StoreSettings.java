package io.crossdock.core.broker.config;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of the object store. */
public final class StoreSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<String> URL = GROUP.text(
            "objectStore.url",
            "",
            "s3://BUCKET/PREFIX or file:///FOLDER, for the older segments of logs and for backups.");
    public static final Setting<String> ENDPOINT =
            GROUP.text("objectStore.endpoint", "", "The URL of an S3 service other than Amazon's.");
    public static final Setting<String> REGION = GROUP.text("objectStore.region", "us-east-1", "The bucket's region.");
    public static final Setting<String> ACCESS_KEY = GROUP.text(
            "objectStore.accessKey",
            "",
            "Without it, the AWS SDK looks in the environment, and then asks the machine's metadata service.");
    public static final Setting<String> SECRET_KEY = GROUP.secret("objectStore.secretKey", "The access key's secret.");
    public static final Setting<Duration> TIMEOUT =
            GROUP.duration("objectStore.timeout", "20s", "How long S3 may be silent before a request fails.");
    public static final Setting<Long> CACHE = GROUP.size(
            "objectStore.cache",
            "0",
            "Memory for what is read from the store. Zero is a 32nd of the heap, up to 256 MiB.");

    private StoreSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
