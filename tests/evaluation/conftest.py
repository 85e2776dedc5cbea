from pipeline import backend

backend.start()
