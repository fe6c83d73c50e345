"""Tables, trends, tests, plots and the report.

Nothing here knows a model. An analysis of documents is a function of `topic_data.TopicData`, which
holds the topics' names, their words and their shares of each document. Start reading there.
"""
