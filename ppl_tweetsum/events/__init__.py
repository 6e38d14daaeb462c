"""The methods of Wei Xu's lecture that rest on entities: EventRank and the event calendar."""
