package io.crossdock.api.admin;

import java.net.URI;

/** What a browser needs to get a token from the broker's OpenID Connect issuer. None of it is secret. */
public record SignOn(String issuer, URI authorizationEndpoint, URI tokenEndpoint, String clientId, String scope) {}
