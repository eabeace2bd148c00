package io.crossdock.core.broker.security.trust;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;

/** Makes TLS sockets for the servers that vouch for logins. Whoever connects must still check the host's name. */
public final class ServerTrust {
    private ServerTrust() {}

    /** Trusts the authorities in the file that the setting names, or else Java's own. It blocks. */
    public static WatchedFiles<SSLSocketFactory> load(Vertx vertx, Settings settings, Setting<String> file) {
        return new WatchedFiles<>(settings, List.of(file), files -> {
            String pem = files.get(file);
            try {
                SSLContext context = SSLContext.getInstance("TLS");
                context.init(
                        null,
                        pem == null
                                ? null
                                : new PemTrustOptions()
                                        .addCertValue(Buffer.buffer(pem))
                                        .getTrustManagerFactory(vertx)
                                        .getTrustManagers(),
                        null);
                return context.getSocketFactory();
            } catch (Exception e) {
                throw Refusal.invalid(file.key() + ": " + e.getMessage());
            }
        });
    }
}
