package io.crossdock.core.broker.security.ldap;

import com.unboundid.ldap.sdk.ExtendedResult;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPConnectionOptions;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.LDAPURL;
import com.unboundid.ldap.sdk.ResultCode;
import com.unboundid.ldap.sdk.extensions.StartTLSExtendedRequest;
import com.unboundid.util.ssl.HostNameSSLSocketVerifier;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.SecuritySettings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.net.SocketFactory;
import javax.net.ssl.SSLSocketFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects to the servers of {@code ldap.urls}, starting with the one that last worked. Any thread may use it. */
final class LdapServers {
    /** What is done over one connection. */
    interface Conversation<T> {
        T run(LDAPConnection server) throws LDAPException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(LdapServers.class);

    private final List<LDAPURL> urls;
    private final boolean startTls;
    private final Supplier<SSLSocketFactory> tls;
    private final LDAPConnectionOptions options = new LDAPConnectionOptions();
    private final int timeoutMillis;

    /** How each server last failed, so that an outage is logged once and not for each login. */
    private final Map<Integer, ResultCode> problems = new ConcurrentHashMap<>();

    private final AtomicInteger preferred = new AtomicInteger();
    private volatile boolean failing;

    LdapServers(Settings settings, Supplier<SSLSocketFactory> tls) {
        this.tls = tls;
        urls = settings.get(SecuritySettings.LDAP_URLS).stream()
                .map(LdapServers::parse)
                .toList();
        startTls = settings.get(SecuritySettings.LDAP_START_TLS);
        timeoutMillis = (int) Math.min(
                Integer.MAX_VALUE, settings.get(SecuritySettings.LDAP_TIMEOUT).toMillis());
        if (timeoutMillis == 0) {
            throw Refusal.invalid("ldap.timeout: must be above zero");
        }
        options.setConnectTimeoutMillis(timeoutMillis);
        options.setResponseTimeoutMillis(timeoutMillis);
        options.setExtendedOperationResponseTimeoutMillis(StartTLSExtendedRequest.STARTTLS_REQUEST_OID, timeoutMillis);
        options.setUseSynchronousMode(true);
        options.setFollowReferrals(false);
        options.setSSLSocketVerifier(new HostNameSSLSocketVerifier(true, false));
    }

    private static LDAPURL parse(String text) {
        Refusal malformed = Refusal.invalid(
                "ldap.urls: " + Text.quote(text) + " must be ldaps://HOST or ldap://HOST, with an optional port");
        try {
            LDAPURL url = new LDAPURL(text);
            if (!url.hostProvided() || url.baseDNProvided() || url.getScheme().equals("ldapi")) {
                throw malformed;
            }
            return url;
        } catch (LDAPException e) {
            throw malformed;
        }
    }

    /** Time enough for each server to fail to answer, and for one more wait. */
    long patienceMillis() {
        return (urls.size() + 1L) * timeoutMillis;
    }

    boolean areFailing() {
        return failing;
    }

    /** Blocks. It throws the conversation's refusal, or one of its own if no server works. */
    <T> T ask(Conversation<T> conversation) {
        int first = preferred.get();
        for (int i = 0; i < urls.size(); i++) {
            int index = (first + i) % urls.size();
            try {
                T answer = ask(urls.get(index), conversation);
                worked(index);
                return answer;
            } catch (Refusal badLogin) {
                worked(index);
                throw badLogin;
            } catch (LDAPException e) {
                failed(index, e);
            }
        }
        failing = true;
        throw unavailable();
    }

    private <T> T ask(LDAPURL url, Conversation<T> conversation) throws LDAPException {
        boolean ldaps = url.getScheme().equals("ldaps");
        SocketFactory sockets = new TimedSockets(ldaps ? tls.get() : SocketFactory.getDefault(), timeoutMillis);
        try (LDAPConnection server = new LDAPConnection(sockets, options, url.getHost(), url.getPort())) {
            if (!ldaps && startTls) {
                ExtendedResult upgraded = server.processExtendedOperation(new StartTLSExtendedRequest(tls.get()));
                if (!upgraded.getResultCode().equals(ResultCode.SUCCESS)) {
                    throw new LDAPException(upgraded);
                }
            }
            return conversation.run(server);
        }
    }

    private void worked(int index) {
        failing = false;
        if (problems.remove(index) != null) {
            LOG.info("The directory at {} checks logins again", urls.get(index));
        }
    }

    private void failed(int index, LDAPException e) {
        // A login that gives up late must not lead the others back from a server that they have found to work.
        preferred.compareAndSet(index, (index + 1) % urls.size());
        if (!e.getResultCode().equals(problems.put(index, e.getResultCode()))) {
            LOG.warn(
                    "The directory at {} cannot check logins: {}: {}",
                    urls.get(index),
                    e.getResultCode().getName(),
                    Text.printable(String.valueOf(e.getMessage())));
        }
    }

    /** The client has not logged in, so the reason is only for the log. */
    static Refusal unavailable() {
        return Refusal.unavailable("the directory cannot check logins now; try again later");
    }
}
