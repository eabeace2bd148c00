package io.crossdock.core.broker.storage;

import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.StoreSettings;
import io.crossdock.core.engine.disk.ObjectStore;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Opens the object store that the settings name. The module for S3 implements it, and is loaded only for such a URL. */
public interface ObjectStores {
    /** The prefix is empty, or ends with a slash. It makes no request. */
    ObjectStore openS3(String bucket, String prefix, Settings settings);

    /** Throws a refusal for settings that could never work. Returns null if there is no store. */
    static @Nullable URI check(Settings settings) {
        String text = settings.get(StoreSettings.URL);
        if (text.isEmpty()) {
            return null;
        } else if (!text.matches("s3://[a-zA-Z0-9][\\w.-]*(/[\\w=-][\\w.=-]*)*/?|file:///[^?#]+")) {
            throw Refusal.invalid("objectStore.url: it must be s3://BUCKET/PREFIX or file:///FOLDER");
        } else if (!settings.get(StoreSettings.ENDPOINT).matches("(https?://[^/@?#\\s]+/?)?")) {
            throw Refusal.invalid("objectStore.endpoint: it must be https://HOST:PORT or http://HOST:PORT");
        } else if (settings.get(StoreSettings.ACCESS_KEY).isEmpty()
                != settings.get(StoreSettings.SECRET_KEY).isEmpty()) {
            throw Refusal.invalid("objectStore.accessKey and objectStore.secretKey go together");
        } else if (settings.get(StoreSettings.REGION).isBlank()
                || settings.get(StoreSettings.TIMEOUT).isZero()) {
            throw Refusal.invalid("objectStore.region and objectStore.timeout cannot be empty or zero");
        }
        try {
            return new URI(text);
        } catch (URISyntaxException e) {
            throw Refusal.invalid("objectStore.url: " + e.getReason());
        }
    }

    /** Null if there is none. */
    static @Nullable ObjectStore open(Settings settings) {
        URI url = check(settings);
        if (url == null) {
            return null;
        } else if (url.getScheme().equals("file")) {
            return new FolderStore(Path.of(url));
        }
        String prefix = url.getPath().replaceAll("^/|/$", "");
        return ServiceLoader.load(ObjectStores.class)
                .findFirst()
                .orElseThrow(() -> Refusal.invalid("objectStore.url: crossdock-store-s3 is not on the class path"))
                .openS3(url.getAuthority(), prefix.isEmpty() ? "" : prefix + "/", settings);
    }
}
