import axios from "axios";

const api = axios.create({ baseURL: "/api" });

export const searchBooks = (title: string) => api.get("/books", { params: { title } });
export const borrow = (id: number) => api.post("/loans", { book_id: id });
export const giveBack = (id: number) => api.delete(`/loans/${id}`);
export const renew = (id: number) => api.post(`/loans/${id}/renew`);
