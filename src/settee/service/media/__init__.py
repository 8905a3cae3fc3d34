"""The service's link to a media server: posters, playback, playlists and scheduled syncs."""
